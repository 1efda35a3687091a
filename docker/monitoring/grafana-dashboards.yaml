apiVersion: 1
providers:
  - name: tickd
    type: file
    options:
      path: /etc/grafana/dashboards
