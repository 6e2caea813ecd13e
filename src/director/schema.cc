#include "director/schema.h"

namespace hostler::director {
namespace {

constexpr const char* kClustersAndOperations = R"(
    CREATE TABLE clusters (uid TEXT PRIMARY KEY, name TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE UNIQUE INDEX clusters_by_name ON clusters (name);
    CREATE TABLE operations (
      sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cluster_uid TEXT, record TEXT NOT NULL) STRICT;
    CREATE INDEX operations_by_cluster ON operations (cluster_uid, sequence);
  )";

// A cluster's location is the region of its first stated zone, as location_of() has it. Its scripts were skipped if
// the spec has some and the resolved cluster has none.
constexpr const char* kScopesAndAccess = R"(
  UPDATE clusters SET record = json_set(record,
    '$.project', coalesce(record ->> '$.spec.project', 'local'),
    '$.location', coalesce(
      (SELECT substr(value, 1, length(value) - 2) FROM json_each(json_array(
         record ->> '$.spec.zone', record ->> '$.spec.orchestrator.slurm.loginNodes.zone',
         record ->> '$.resolved.nodeSets[0].zone'))
       WHERE value GLOB '[a-z]*[0-9]-[a-z]' ORDER BY key LIMIT 1), 'us-central1'),
    '$.skipScripts', json(iif(instr(record -> '$.spec', '"startupScript":') AND
                              NOT instr(record -> '$.resolved', '"startupScript":'), 'true', 'false')));
  DROP INDEX clusters_by_name;
  CREATE UNIQUE INDEX clusters_by_name ON clusters (name, record ->> '$.project', record ->> '$.location');

  UPDATE operations SET record = json_set(record, '$.clusterUid', coalesce(cluster_uid, ''),
    '$.project', coalesce((SELECT c.record ->> '$.project' FROM clusters c WHERE uid = cluster_uid), 'local'),
    '$.location', coalesce((SELECT c.record ->> '$.location' FROM clusters c WHERE uid = cluster_uid), 'us-central1'));
  ALTER TABLE operations ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX operations_by_request ON operations (record ->> '$.project', record ->> '$.requestId');

  CREATE TABLE tokens (id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, record TEXT NOT NULL) STRICT;
  CREATE TABLE audit (
    sequence INTEGER PRIMARY KEY, refused INTEGER NOT NULL, project TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE INDEX audit_by_outcome ON audit (refused, sequence);
)";

constexpr const char* kWebhooks = R"(
  CREATE TABLE webhooks (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
  CREATE TABLE webhook_cursors (
    webhook TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE, cluster_uid TEXT NOT NULL,
    operations INTEGER NOT NULL, steward INTEGER NOT NULL, PRIMARY KEY (webhook, cluster_uid)) STRICT;
)";

}  // namespace

Strings migrations() { return {kClustersAndOperations, kScopesAndAccess, kWebhooks}; }

}  // namespace hostler::director
