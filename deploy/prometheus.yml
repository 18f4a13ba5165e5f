global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # A service's name resolves to each of its containers, however it is scaled.
  - job_name: refract
    dns_sd_configs:
      - {names: [serve, work], type: A, port: 9090}
