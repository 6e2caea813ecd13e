# A Cluster Toolkit blueprint with runners of all three kinds and an external prolog.
# hostler deploy examples/blueprint/workshop.yaml
blueprint_name: workshop

vars:
  project_id:
  deployment_name: workshop
  region: us-central1
  zone: us-central1-a
  protect_results: false

deployment_groups:
- group: primary
  modules:
  - id: network
    source: modules/network/vpc

  - id: results
    source: modules/file-system/filestore
    use: [network]
    settings:
      local_mount: /results
      filestore_share_name: results
      deletion_protection:
        enabled: $(vars.protect_results)

  - id: datasets
    source: modules/file-system/cloud-storage-bucket
    settings:
      name_prefix: datasets
      random_suffix: true
      local_mount: /gcs

  # The controller puts the prolog and the epilog on /opt/apps, which every machine mounts.
  - id: controller_setup
    source: modules/scripts/startup-script
    settings:
      runners:
      - type: data
        destination: /opt/apps/share/job-log.sh
        source: $(ghpc_stage("files/job-log.sh"))
      - type: shell
        destination: install-hooks.sh
        content: |
          set -e
          cd /opt/apps/adm/slurm
          install -D /opt/apps/share/job-log.sh prolog_slurmd.d/log.prolog_slurmd
          install -D /opt/apps/share/job-log.sh partition-burst-epilog_slurmd.d/log.epilog_slurmd
          hostname >/opt/apps/share/prepared-by

  - id: login_setup
    source: modules/scripts/startup-script
    settings:
      runners:
      - type: data
        destination: /etc/motd.d
        source: $(ghpc_stage("files/motd.d"))
      - type: data
        destination: /etc/workshop/storage
        content: |
          results $(results.network_storage.server_ip):$(results.network_storage.remote_mount)
          datasets $(datasets.gcs_bucket_path)

  - id: node_setup
    source: modules/scripts/startup-script
    settings:
      local_ssd_filesystem:
        mountpoint: /mnt/scratch
        permissions: "1777"
      runners:
      - $(datasets.mount_runner)
      - type: data
        destination: /etc/workshop/steps
        content: |
          data
      - type: shell
        destination: note.sh
        args: after the controller
        content: |
          echo "shell $* \$(cat /opt/apps/share/prepared-by)" >>/etc/workshop/steps
      - type: ansible-local
        destination: node.yml
        source: $(ghpc_stage("files/node.yml"))
        args: -e deployment=$(vars.deployment_name)

  - id: steady
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network, node_setup]
    settings:
      machine_type: n2-standard-8
      node_count_static: 1
      node_count_dynamic_max: 0

  - id: steady_partition
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [steady]
    settings:
      partition_name: steady
      exclusive: false
      is_default: true

  - id: burst
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network]
    settings:
      machine_type: n2-standard-4
      node_count_dynamic_max: 2

  - id: burst_partition
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [burst]
    settings:
      partition_name: burst

  - id: login
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
    use: [network]

  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [network, results, steady_partition, burst_partition, login]
    settings:
      controller_startup_script: $(controller_setup.startup_script)
      login_startup_script: $(login_setup.startup_script)
      enable_external_prolog_epilog: true
