-- A database as the release with schema version 1 wrote it, with fakes for its secrets.
BEGIN TRANSACTION;
CREATE TABLE events (id INTEGER PRIMARY KEY, microseconds INTEGER NOT NULL UNIQUE, event TEXT NOT NULL) STRICT;
INSERT INTO "events" VALUES(1,1798239015360000,'{"time":"2026-12-25T22:50:15.360Z","subject":"steward","message":"started with generation 1"}');
INSERT INTO "events" VALUES(2,1798239015365000,'{"time":"2026-12-25T22:50:15.365Z","subject":"old-login-001","message":"making its machine"}');
INSERT INTO "events" VALUES(3,1798239015365001,'{"time":"2026-12-25T22:50:15.365Z","subject":"old-cpu-0","message":"making its machine"}');
INSERT INTO "events" VALUES(4,1798239015816000,'{"time":"2026-12-25T22:50:15.816Z","subject":"old-login-001","message":"in service"}');
INSERT INTO "events" VALUES(5,1798239016263000,'{"time":"2026-12-25T22:50:16.263Z","subject":"old-cpu-0","message":"in service"}');
CREATE TABLE machines (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
INSERT INTO "machines" VALUES('old-login-001','{"name":"old-login-001","identity":"fake identity of old-login-001","createTime":"1798239015","joined":true,"revision":"2:1:2:8192::0/4f04ad12782ec997"}');
INSERT INTO "machines" VALUES('old-cpu-0','{"name":"old-cpu-0","identity":"fake identity of old-cpu-0","createTime":"1798239015","admitted":true,"joined":true,"revision":"2:1:2:8192::0/4f04ad12782ec997"}');
CREATE TABLE numbers (series TEXT, name TEXT, number INTEGER NOT NULL, PRIMARY KEY (series, name)) STRICT;
INSERT INTO "numbers" VALUES('address','old-controller',0);
INSERT INTO "numbers" VALUES('address','old-login-001',1);
INSERT INTO "numbers" VALUES('address','old-cpu-0',2);
INSERT INTO "numbers" VALUES('address','old-cpu-1',3);
CREATE TABLE rates (id INTEGER PRIMARY KEY, node_set TEXT NOT NULL, since INTEGER NOT NULL, price REAL NOT NULL,
      cpus INTEGER NOT NULL, memory_mib INTEGER NOT NULL, gpus INTEGER NOT NULL, machines INTEGER NOT NULL) STRICT;
INSERT INTO "rates" VALUES(1,'cpu',1798239015,0.0,2,7609,0,0);
INSERT INTO "rates" VALUES(2,'cpu',1798239015,0.0,2,7609,0,1);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO "settings" VALUES('secrets','{"authorityCertificate":"fake authorityCertificate","authorityKey":"fake authorityKey","controllerIdentity":"fake controllerIdentity","slurmKey":"fake slurmKey","sshHostPrivateKey":"fake sshHostPrivateKey","sshHostPublicKey":"fake sshHostPublicKey"}');
INSERT INTO "settings" VALUES('wanted','{"name":"old","uid":"48cc9c44300c1725","generation":"1","provider":"local","controller":{"id":"controller","provider":"local","zone":"us-central1-a","machineType":"n2-standard-4","shape":{"cpus":4,"sockets":1,"threadsPerCore":2,"memoryMib":16384,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]},"login":{"id":"login","provider":"local","zone":"us-central1-a","machineType":"n2-standard-2","shape":{"cpus":2,"sockets":1,"threadsPerCore":2,"memoryMib":8192,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]},"nodeSets":[{"id":"cpu","provider":"local","zone":"us-central1-a","machineType":"n2-standard-2","shape":{"cpus":2,"sockets":1,"threadsPerCore":2,"memoryMib":8192,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"dynamicCount":1,"suspendSeconds":300,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]}],"partitions":[{"id":"main","nodeSetIds":["cpu"]}],"defaultPartition":"main","storage":[{"id":"home","kind":"CONTROLLER_SHARE","resource":"old-home"}],"owner":{"login":"admin","sshPublicKey":"ssh-ed25519 FAKE"},"users":[{"name":"admin","sudo":true,"adminLevel":"ADMINISTRATOR","memberships":[{"account":"root","limits":[{"key":"qos","value":"normal"},{"key":"defaultQos","value":"normal"}]}]}]}');
INSERT INTO "settings" VALUES('active','{"name":"old","uid":"48cc9c44300c1725","generation":"1","provider":"local","controller":{"id":"controller","provider":"local","zone":"us-central1-a","machineType":"n2-standard-4","shape":{"cpus":4,"sockets":1,"threadsPerCore":2,"memoryMib":16384,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]},"login":{"id":"login","provider":"local","zone":"us-central1-a","machineType":"n2-standard-2","shape":{"cpus":2,"sockets":1,"threadsPerCore":2,"memoryMib":8192,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]},"nodeSets":[{"id":"cpu","provider":"local","zone":"us-central1-a","machineType":"n2-standard-2","shape":{"cpus":2,"sockets":1,"threadsPerCore":2,"memoryMib":8192,"architecture":"x86_64"},"provisioningModel":"ON_DEMAND","staticCount":1,"dynamicCount":1,"suspendSeconds":300,"startupTimeoutSeconds":300,"mounts":[{"storageId":"home","path":"/home"}]}],"partitions":[{"id":"main","nodeSetIds":["cpu"]}],"defaultPartition":"main","storage":[{"id":"home","kind":"CONTROLLER_SHARE","resource":"old-home"}],"owner":{"login":"admin","sshPublicKey":"ssh-ed25519 FAKE"},"users":[{"name":"admin","sudo":true,"adminLevel":"ADMINISTRATOR","memberships":[{"account":"root","limits":[{"key":"qos","value":"normal"},{"key":"defaultQos","value":"normal"}]}]}]}');
INSERT INTO "settings" VALUES('marks.declared','2|admin||
3|admin|root|');
INSERT INTO "settings" VALUES('rates_valid_until','1798239016');
COMMIT;
PRAGMA user_version = 1;
