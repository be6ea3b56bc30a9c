# For all four services. Pods read these as they start.
apiVersion: v1
kind: ConfigMap
metadata:
  name: deputize
data:
  # Between pods. TLS ends at the Ingress.
  DEPUTIZE_ALLOW_HTTP: "true"
  # With the pause before it, this must fit in terminationGracePeriodSeconds.
  DEPUTIZE_DRAIN_SECONDS: "20"
  DEPUTIZE_LOG_FORMAT: json
