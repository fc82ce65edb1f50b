# The retry and breaker settings are scaled down, so that an outage and its recovery
# take only seconds. For real traffic, start from the built-in defaults.
defaults:
  timeout: {attempt: 5s, call: 15s}
  retry: {attempts: 3, wait: 50ms}
  breaker: {window: 10, min_calls: 4, open_for: 2s, probes: 1}
systems:
  sber:
    base_url: ${SBER_URL}
  orbit:
    base_url: ${ORBIT_URL}
