import { useLive } from "../api/live";
import type { Cluster, Draft } from "../api/types";
import { clusterPage, clusterRoute } from "../lib/address";
import { moment } from "../lib/format";
import { inKeyOrder } from "../lib/json";
import { Failure, Loading, Notice } from "../ui/states";
import { useSavedWork } from "./draft";
import { Wizard } from "./wizard";

/** The form changes the stored spec in place, so whatever it has no field for is sent back as it was. */
export function EditPage({ cluster, step = "compute" }: { cluster: Cluster; step?: string }) {
  const [saved, save] = useSavedWork(cluster.uid);
  const stored = useLive<Draft>(clusterRoute(cluster, ["draft"]), 5);
  if (!stored.data) return <div class="page">{stored.error ? <Failure error={stored.error} /> : <Loading />}</div>;
  const work = saved ?? {
    spec: inKeyOrder(cluster.spec ?? {}),
    skipScripts: stored.data.skipScripts,
    basedOn: cluster.updateTime,
  };
  return (
    <Wizard
      title={`Edit ${cluster.name}`}
      step={step}
      stepPage={(id) => clusterPage(cluster, ["edit", id])}
      {...{ work, save, cluster }}
      actions={
        <a class="button" href={clusterPage(cluster)} onClick={() => save(undefined)}>
          {saved ? "Discard changes" : "Close"}
        </a>
      }
    >
      {work.basedOn !== cluster.updateTime && (
        <Notice tone="warn">
          The cluster was changed at {moment(cluster.updateTime)}, after this edit began. Applying the edit undoes that.{" "}
          <button type="button" class="link" onClick={() => save(undefined)}>
            Begin again from the cluster as it is
          </button>
        </Notice>
      )}
    </Wizard>
  );
}
