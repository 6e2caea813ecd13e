#pragma once

#include "formats/blueprint/module.h"

namespace hostler::blueprint {

ModuleKind controller_kind();
ModuleKind login_kind();
ModuleKind node_set_kind();
ModuleKind partition_kind();

ModuleKind vpc_kind();
ModuleKind existing_vpc_kind();
ModuleKind multivpc_kind();
ModuleKind rdma_vpc_kind();
ModuleKind firewall_rules_kind();
ModuleKind service_access_kind();

ModuleKind filestore_kind();
ModuleKind lustre_kind();
ModuleKind bucket_kind();
ModuleKind nfs_server_kind();
ModuleKind existing_storage_kind();

ModuleKind startup_script_kind();
ModuleKind custom_image_kind();
ModuleKind service_account_kind();
ModuleKind service_enablement_kind();

}  // namespace hostler::blueprint
