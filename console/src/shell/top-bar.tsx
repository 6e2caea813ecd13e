import { asApiError, session } from "../api/client";
import { signOut } from "../api/session";
import { clusterPage, page } from "../lib/address";
import { joined, words } from "../lib/format";
import { usePlace } from "../lib/router";
import { useStore } from "../lib/store";
import { switchTheme, theme } from "../lib/theme";
import logo from "../logo.svg";
import { IconButton } from "../ui/icon";
import { toast } from "../ui/toast";

export function TopBar() {
  const { caller, method } = useStore(session) ?? {};
  const dark = useStore(theme) === "dark";
  const { parts, query } = usePlace();
  const name = parts[0] === "clusters" && parts[1];
  const leave = () => void signOut().catch((error: unknown) => toast(asApiError(error).message));
  return (
    <header class="top-bar">
      <nav aria-label="Breadcrumbs">
        <a class="brand" href={page()} aria-label="hostler">
          <img src={logo} alt="" width={22} height={22} />
          <span class="wide-only">hostler</span>
        </a>
        {caller && <a href={page()}>Clusters</a>}
        {caller && name && <a href={clusterPage({ ...query, name })}>{name}</a>}
      </nav>
      {caller && method === "TOKEN" && (
        <span class="muted wide-only">{joined(caller.name, words(caller.role), caller.project)}</span>
      )}
      <IconButton
        icon={dark ? "sun" : "moon"}
        label={`Use the ${dark ? "light" : "dark"} theme`}
        onClick={switchTheme}
      />
      {caller && (
        <button type="button" class="button quiet" onClick={leave}>
          Sign out
        </button>
      )}
    </header>
  );
}
