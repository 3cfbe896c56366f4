# Stepwise writes this into <home>/dagster/. To add to it, put a dagster.yaml of your own in the home.
telemetry:
  enabled: false

# The invitation that would otherwise cover the UI on a first visit.
nux:
  enabled: false

# Marks a run as failed when its process has died.
run_monitoring:
  enabled: true

retention:
  sensor:
    purge_after_days:
      skipped: 1
