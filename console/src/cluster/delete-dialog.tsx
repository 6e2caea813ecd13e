import { useState } from "preact/hooks";
import { request } from "../api/client";
import type { Cluster, Operation } from "../api/types";
import { clusterRoute, page } from "../lib/address";
import { go } from "../lib/router";
import { Check } from "../ui/controls";
import { Confirm } from "../ui/dialog";

export function DeleteDialog({ cluster, onClose }: { cluster: Cluster; onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const [keepStorage, setKeepStorage] = useState(false);
  const [forgetUnreachable, setForgetUnreachable] = useState(false);
  const onHosts = cluster.provider === "hosts";
  const own = onHosts ? [] : (cluster.storage ?? []).filter(({ existing }) => !existing);

  async function remove(): Promise<void> {
    const operation = await request<Operation>("DELETE", clusterRoute(cluster, [], { keepStorage, forgetUnreachable }));
    go(page(["operations", operation.id]));
  }

  return (
    <Confirm
      title={`Delete ${cluster.name}?`}
      verb="Delete cluster"
      danger
      disabled={typed.trim() !== cluster.name}
      act={remove}
      onClose={onClose}
    >
      <p>
        {onHosts
          ? "Its jobs end, and its hosts are given back. No file of yours is deleted."
          : "Its machines go, with their jobs and the job history."}{" "}
        {own.length > 0 && (
          <>
            {keepStorage ? "This storage stays: " : "So does all data in "}
            <b>{own.map(({ id, mounts }) => (mounts ? `${id} (${mounts.join(", ")})` : id)).join(", ")}</b>.
          </>
        )}
      </p>
      <label class="field">
        <span>Type the cluster’s name to confirm</span>
        <input
          value={typed}
          autoComplete="off"
          autoCapitalize="off"
          spellcheck={false}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      {own.length > 0 && (
        <Check checked={keepStorage} onChange={setKeepStorage}>
          Keep its storage
        </Check>
      )}
      {onHosts && (
        <Check checked={forgetUnreachable} onChange={setForgetUnreachable}>
          Pass over hosts that do not answer
        </Check>
      )}
    </Confirm>
  );
}
