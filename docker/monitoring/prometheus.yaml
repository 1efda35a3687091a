global:
  scrape_interval: 5s

scrape_configs:
  - job_name: tickd
    static_configs:
      - targets: ["server:7779"]
