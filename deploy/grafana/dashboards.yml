apiVersion: 1
providers:
  - {name: Refract, type: file, options: {path: /etc/grafana/dashboards}}
