apiVersion: apps/v1
kind: Deployment
metadata:
  name: orchestrator
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: orchestrator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: orchestrator, app.kubernetes.io/part-of: deputize}
    spec:
      automountServiceAccountToken: false
      # A Service named deputize would otherwise set DEPUTIZE_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: orchestrator}
      containers:
        - name: orchestrator
          image: deputize
          args: [serve, orchestrator]
          ports:
            - {name: http, containerPort: 8400}
          envFrom:
            - configMapRef: {name: deputize}
            - secretRef: {name: deputize}
          env:
            - {name: DEPUTIZE_PUBLIC_URL, value: "https://agents.example.com"}
            - name: DEPUTIZE_AGENTS
              value: http://planner:8400 http://worker:8400 http://reviewer:8400
            # The Ingress controller's pods. Narrow it to your cluster's.
            - {name: DEPUTIZE_TRUSTED_PROXIES, value: 10.0.0.0/8}
            # The Ingress passes every path on.
            - {name: DEPUTIZE_PRIVATE_METRICS, value: "true"}
            # For commands that are run in this pod.
            - {name: DEPUTIZE_URL, value: "http://localhost:8400"}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Time for the Service to stop sending requests here.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/deputize}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: orchestrator
spec:
  selector: {app.kubernetes.io/name: orchestrator}
  ports:
    - {name: http, port: 8400, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orchestrator
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: orchestrator}
