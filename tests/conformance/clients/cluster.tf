terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "url" { type = string }
variable "token" { type = string }
variable "nodes" { type = number }

provider "google" {
  project                             = "demo"
  access_token                        = var.token
  hypercomputecluster_custom_endpoint = "${var.url}/v1/"
}

resource "google_hypercomputecluster_cluster" "lab" {
  cluster_id  = "lab"
  location    = "us-central1"
  description = "${var.nodes} nodes"
  labels      = { env = "test" }

  network_resources {
    id = "net"
    config {
      new_network { network = "projects/demo/global/networks/net" }
    }
  }

  storage_resources {
    id = "home"
    config {
      new_filestore {
        filestore = "projects/demo/locations/us-central1-a/instances/home"
        tier      = "ZONAL"
        file_shares {
          capacity_gb = 1024
          file_share  = "share"
        }
      }
    }
  }

  compute_resources {
    id = "plain"
    config {
      new_on_demand_instances {
        zone         = "us-central1-a"
        machine_type = "n2-standard-2"
      }
    }
  }

  orchestrator {
    slurm {
      login_nodes {
        count        = 1
        zone         = "us-central1-a"
        machine_type = "n2-standard-2"
      }
      node_sets {
        id                = "cpu"
        compute_id        = "plain"
        static_node_count = var.nodes
        storage_configs {
          id          = "home"
          local_mount = "/home"
        }
      }
      partitions {
        id           = "main"
        node_set_ids = ["cpu"]
      }
    }
  }
}
