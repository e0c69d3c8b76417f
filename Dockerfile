FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md manifest.yaml ./
COPY tests/requirements.txt constraints.txt
COPY dags dags
COPY bot bot
RUN python -m venv /opt/dagbot \
    && /opt/dagbot/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres,aws,gcp]"

FROM python:3.12-slim
# Graphviz comes inside a wheel, but it needs a font to draw with.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fontconfig fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home dagbot
COPY --from=build /opt/dagbot /opt/dagbot
ENV PATH=/opt/dagbot/bin:$PATH PYTHONUNBUFFERED=1 DAGBOT_HOST=0.0.0.0 DAGBOT_PORT=8080
# Each of glibc's arenas keeps the memory that its threads have freed.
ENV MALLOC_ARENA_MAX=2
USER 10001
# The SQLite file and dagbot.toml live in the working directory.
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['DAGBOT_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["dagbot"]
CMD ["serve"]
