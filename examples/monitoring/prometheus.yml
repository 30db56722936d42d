global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One target for each database that has id_gen.
  - job_name: id_gen
    # Keeps id_gen's namespace label where service discovery sets one too, as on Kubernetes.
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9187"]
