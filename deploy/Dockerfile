# One image for every service. From the root of the checkout:
#   docker build --file deploy/Dockerfile --tag deputize .

FROM python:3.11-slim-bookworm AS build
# Every extra but `local`, the embedded model, of which each container would load its own copy.
ARG EXTRAS=openai,anthropic,google,grpc,postgres,mcp,documents,otlp
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY deputize deputize
COPY agents agents
COPY orchestrator orchestrator
RUN python -m venv /opt/deputize \
    && /opt/deputize/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 deputize \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/deputize deputize \
    && install -d -o deputize -g deputize -m 700 /var/lib/deputize
COPY --from=build /opt/deputize /opt/deputize
ENV PATH=/opt/deputize/bin:$PATH \
    DEPUTIZE_HOME=/var/lib/deputize \
    DEPUTIZE_HOST=0.0.0.0 \
    DEPUTIZE_PORT=8400
# A number, since Kubernetes cannot tell from a name that it is not root.
USER 10001:10001
# An agent of your own goes here: `serve` imports from the current folder.
WORKDIR /app
EXPOSE 8400
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('localhost', int(os.environ['DEPUTIZE_PORT'])); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["deputize"]
CMD ["serve", "orchestrator"]
