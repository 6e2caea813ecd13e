import type { Cluster } from "../api/types";
import { count, joined, words } from "../lib/format";
import { expand, textAt } from "../lib/json";
import { Card, Table } from "../ui/card";
import { Badge, Chips, None } from "../ui/marks";
import { Empty } from "../ui/states";

const KINDS: Partial<Record<string, string>> = { LUSTRE: "Managed Lustre", NFS: "NFS", NFS_SERVER: "NFS server" };
const SIZES = [["capacityGb"], ["diskSizeGb"], ["fileShares", 0, "capacityGb"]];

function size({ spec }: Cluster, id: string): number | undefined {
  const [path] = SIZES.flatMap((key) => expand(spec, ["storageResources", id, "config", "*", ...key]));
  return path && Number(textAt(spec, path));
}

export function Storage({ cluster }: { cluster: Cluster }) {
  const { storage = [], resolved } = cluster;
  if (!storage.length) return <Empty icon="servers" title="The cluster has no shared storage" />;
  return (
    <>
      <div class="card bare">
        <Table
          label="Storage"
          folds
          headings={["Storage", "Kind", "#Size", "Mounted at", "When the cluster is deleted", "Where it is"]}
        >
          {storage.map(({ id, existing, mounts = [], location }) => {
            const { kind = "", resource, deletionProtection } = resolved?.storage?.find((each) => each.id === id) ?? {};
            const gib = size(cluster, id);
            const stays = existing === true || cluster.provider === "hosts";
            return (
              <tr key={id}>
                <th scope="row">{id}</th>
                <td class="tight">{KINDS[kind] ?? words(kind)}</td>
                <td class="number">{gib ? `${count(gib)} GiB` : <None />}</td>
                <td>
                  <Chips items={mounts} />
                </td>
                <td class="tight">
                  <Badge
                    tone={stays || deletionProtection ? "good" : "plain"}
                    label={stays ? "Stays" : deletionProtection ? "Protected" : "Goes with it"}
                  />
                </td>
                <td class="roomy">
                  {resource}
                  <p class="hint">{joined(location !== resource && location)}</p>
                </td>
              </tr>
            );
          })}
        </Table>
      </div>
      {resolved?.hostMounts && (
        <Card title="Folders of the director’s machine">
          <Table label="Shared folders" headings={["Folder", "Mounted at", "Access"]}>
            {resolved.hostMounts.map(({ hostPath, path, readOnly }) => (
              <tr key={path}>
                <td>{hostPath}</td>
                <td>
                  <Chips items={[path]} />
                </td>
                <td>{readOnly ? "Read only" : "Read and write"}</td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
    </>
  );
}
