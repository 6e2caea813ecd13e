# A Cluster Toolkit blueprint: hostler deploy examples/blueprint.yaml --vars node_count=3
blueprint_name: workshop

vars:
  deployment_name: workshop-2026
  project_id:
  region: us-central1
  zone: us-central1-a
  node_count: 1
  data_gb: 2560

deployment_groups:
- group: storage
  modules:
  - id: network
    source: modules/network/vpc

  - id: data
    source: modules/file-system/filestore
    use: [network]
    settings:
      local_mount: /data
      size_gb: $(vars.data_gb)

- group: cluster
  modules:
  - id: cpu
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network]
    settings:
      machine_type: c2-standard-8
      node_count_static: $(vars.node_count)
      node_count_dynamic_max: $(max(0, 4 - vars.node_count))

  - id: batch
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [cpu]
    settings:
      partition_name: batch
      exclusive: false

  - id: login
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
    use: [network]

  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [network, data, batch, login]
