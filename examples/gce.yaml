# A cluster on Google Cloud. It costs money while it exists; the plan lists what is billed.
#   hostler deploy examples/gce.yaml --project MY-PROJECT
name: cloudy
provider: gce
zone: us-central1-a

loginNodes:
  enablePublicIps: true  # without this, SSH goes through gcloud's IAP tunnel

storageResources:
  results:
    config:
      newBucket:
        bucket: cloudy-results
        options: {randomSuffix: true}

nodeSets:
  - id: cpu
    machineType: c2-standard-8
    maxDynamicNodeCount: 20
    storageConfigs:
      - {id: results, localMount: /results}
    capacity:  # tried in order
      - {provisioningModel: SPOT}
      - {provisioningModel: ON_DEMAND, maxNodes: 4}
