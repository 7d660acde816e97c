ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY requirements/service.txt .
RUN python3 -m venv /opt/service && /opt/service/bin/pip install --no-cache-dir -r service.txt
COPY pyproject.toml README.md ./
COPY service service
RUN /opt/service/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
# Pictures fall back to these fonts for scripts that Matplotlib's own lacks.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/service /opt/service
# /dev/shm stays writable when the root file system is read-only. It holds a font list and shared metrics.
ENV PATH=/opt/service/bin:/usr/local/bin:/usr/bin:/bin \
    CONJUGATE_API_HOST=0.0.0.0 \
    CONJUGATE_API_PORT=8000 \
    TMPDIR=/dev/shm \
    MPLCONFIGDIR=/dev/shm/matplotlib
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=15s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['CONJUGATE_API_PORT']); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["conjugate-api"]
CMD ["serve"]
