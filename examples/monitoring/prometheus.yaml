# hostler token create prometheus --role viewer > hostler.token
# prometheus --config.file prometheus.yaml
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: hostler
    scrape_interval: 15s
    authorization:
      credentials_file: hostler.token
    # For a server with TLS, add `scheme: https` and `tls_config: {ca_file: director.crt}`.
    static_configs:
      - targets: ["127.0.0.1:8080"]
