# Have your controller pass streams on unbuffered, take bodies of 32 MiB, and wait an hour for an
# answer. deploy/nginx.conf shows the three settings.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: orchestrator
spec:
  tls:
    - hosts: [agents.example.com]
      secretName: deputize-tls
  rules:
    - host: agents.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: orchestrator
                port: {name: http}
