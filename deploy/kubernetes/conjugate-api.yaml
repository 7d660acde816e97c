apiVersion: apps/v1
kind: Deployment
metadata:
  name: conjugate-api
spec: # the autoscaler sets the number of replicas
  selector:
    matchLabels: { app: conjugate-api }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: conjugate-api }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8000" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75 # the shutdown delay, and then one request's deadline
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: conjugate-api }
      containers:
        - name: api
          image: conjugate-api:0.3.0 # push the image to your own registry, and name it here
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - { name: CONJUGATE_API_SHUTDOWN_DELAY, value: "5" } # serve on until the endpoints have dropped this pod
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { cpu: "3", memory: 4Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: conjugate-api
spec:
  selector: { app: conjugate-api }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: conjugate-api
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: conjugate-api }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: conjugate-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: conjugate-api }
