# kubectl apply --kustomize deploy/kubernetes, once the Secrets exist: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: deputize
resources:
  - settings.yaml
  - orchestrator.yaml
  - planner.yaml
  - worker.yaml
  - reviewer.yaml
  - ingress.yaml
images:
  # Where you pushed the image of deploy/Dockerfile.
  - name: deputize
    newName: registry.example.com/deputize
    newTag: 0.2.0
