import { type JsonObject, keysAt, listAt, type Path, set, textAt } from "../lib/json";
import { Check } from "../ui/controls";
import { useForm } from "./draft";
import {
  addStorage,
  freeName,
  mountingGroups,
  mountOn,
  mountPoint,
  mountsOf,
  moveMounts,
  onHosts,
  removeStorage,
  renameStorage,
} from "./edits";
import { Add, asOptions, Group, Name, Select, Text } from "./fields";

interface Kind {
  title: string;
  /** What it starts with, given a name that suits Google. */
  fresh?: (name: string) => JsonObject;
  fields: { label: string; path: Path; placeholder?: string; options?: Record<string, string> }[];
}

const INSTANCE = "projects/PROJECT/locations/ZONE/instances/NAME";

const KINDS: Record<string, Kind> = {
  newFilestore: {
    title: "New Filestore",
    fresh: (filestore) => ({ filestore, tier: "ZONAL", fileShares: [{ fileShare: "share", capacityGb: "1024" }] }),
    fields: [
      { label: "Instance", path: ["filestore"] },
      { label: "Tier", path: ["tier"], options: { ZONAL: "Zonal", REGIONAL: "Regional" } },
      { label: "Share", path: ["fileShares", 0, "fileShare"] },
      { label: "Size in GiB", path: ["fileShares", 0, "capacityGb"] },
    ],
  },
  newLustre: {
    title: "New Managed Lustre",
    fresh: (lustre) => ({ lustre, filesystem: "lustrefs", capacityGb: "18000" }),
    fields: [
      { label: "Instance", path: ["lustre"] },
      { label: "File system", path: ["filesystem"] },
      { label: "Size in GiB", path: ["capacityGb"] },
      {
        label: "MB/s for each TiB",
        path: ["perUnitStorageThroughput"],
        options: { "": "The default", ...asOptions(["125", "250", "500", "1000"]) },
      },
    ],
  },
  newBucket: {
    title: "New bucket",
    fresh: (bucket) => ({ bucket }),
    fields: [
      { label: "Bucket", path: ["bucket"] },
      {
        label: "Storage class",
        path: ["storageClass"],
        options: {
          "": "The default",
          STANDARD: "Standard",
          NEARLINE: "Nearline",
          COLDLINE: "Coldline",
          ARCHIVE: "Archive",
        },
      },
    ],
  },
  existingFilestore: {
    title: "Existing Filestore",
    fields: [{ label: "Instance", path: ["filestore"], placeholder: INSTANCE }],
  },
  existingLustre: {
    title: "Existing Managed Lustre",
    fields: [{ label: "Instance", path: ["lustre"], placeholder: INSTANCE }],
  },
  existingBucket: { title: "Existing bucket", fields: [{ label: "Bucket", path: ["bucket"] }] },
  existingNfs: {
    title: "Existing NFS server",
    fields: [
      { label: "Server’s address", path: ["serverIpAddress"] },
      { label: "Exported folder", path: ["remoteMount"] },
      { label: "Mount options", path: ["mountOptions"] },
    ],
  },
};
const TITLES = Object.fromEntries(Object.entries(KINDS).map(([kind, { title }]) => [kind, title]));

function freshConfig(spec: JsonObject, id: string, kind: string): JsonObject {
  return { [kind]: KINDS[kind]?.fresh?.(`${textAt(spec, ["name"])}-${id}`) ?? {} };
}

function Mounts({ id }: { id: string }) {
  const { spec, change } = useForm();
  const [first] = mountsOf(spec, id);
  return (
    <>
      {first && (
        <Text
          label="Mounted at"
          path={first}
          value={mountPoint(spec, id)}
          write={(old, to) => moveMounts(old, id, to)}
        />
      )}
      <fieldset class="field wide">
        <legend>Mounted on</legend>
        <div class="row">
          {mountingGroups(spec).map(({ title, path }) => (
            <Check
              key={title}
              checked={listAt(spec, [...path, "storageConfigs"]).some((mount) => textAt(mount, ["id"]) === id)}
              onChange={(wanted) => change((old) => mountOn(old, path, id, wanted))}
            >
              {title}
            </Check>
          ))}
        </div>
      </fieldset>
    </>
  );
}

export function Storage() {
  const { spec, change } = useForm();
  const ids = keysAt(spec, ["storageResources"]);
  const fresh = freeName("data", ids);
  return (
    <>
      <p class="muted">
        Every machine has the same /home. The controller shares one, unless storage here is mounted there.
      </p>
      {ids.map((id, at) => {
        const config = ["storageResources", id, "config"];
        const [kind = ""] = keysAt(spec, config);
        return (
          <Group key={at} title={`Storage ${id}`} onRemove={() => change((old) => removeStorage(old, id))}>
            <Name
              label="Name"
              path={["storageResources", id]}
              exact
              value={id}
              taken={ids}
              rename={(old, to) => renameStorage(old, id, to)}
            />
            <Select
              label="Kind"
              path={config}
              exact
              options={TITLES}
              value={kind}
              write={(old, next) => set(old, config, freshConfig(old, id, next))}
            />
            {KINDS[kind]?.fields.map(({ label, path, placeholder, options }) =>
              options ? (
                <Select key={label} label={label} path={[...config, kind, ...path]} options={options} />
              ) : (
                <Text
                  key={label}
                  label={label}
                  path={[...config, kind, ...path]}
                  placeholder={placeholder}
                  wide={label === "Instance"}
                />
              ),
            )}
            <Mounts id={id} />
          </Group>
        );
      })}
      <div>
        <Add
          edit={(old) => addStorage(old, fresh, freshConfig(old, fresh, onHosts(old) ? "existingNfs" : "newFilestore"))}
        >
          Add storage
        </Add>
      </div>
    </>
  );
}
