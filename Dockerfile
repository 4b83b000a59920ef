FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt ./
RUN python -m venv /opt/oncoserve && /opt/oncoserve/bin/pip install -r requirements.txt
COPY . .
RUN /opt/oncoserve/bin/pip install --no-deps . && /opt/oncoserve/bin/pip check

FROM build AS build-train
RUN /opt/oncoserve/bin/pip install --constraint requirements.txt '.[train]'

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --create-home oncoserve \
    && install -d -o oncoserve -m 700 /var/lib/oncoserve
ENV PATH=/opt/oncoserve/bin:$PATH ONCOSERVE_HOME=/var/lib/oncoserve ORT_DISABLE_TELEMETRY=1
USER 10001

FROM base AS train
COPY --from=build-train /opt/oncoserve /opt/oncoserve
# The package is read-only, and the user may be the host's. These libraries need a place to write.
ENV NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib USER=oncoserve
WORKDIR /data
ENTRYPOINT ["oncoserve-train"]

# Last, so that it is the default.
FROM base AS serve
COPY --from=build /opt/oncoserve /opt/oncoserve
VOLUME /var/lib/oncoserve
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready', timeout=4)"]
CMD ["oncoserve", "serve", "--host", "0.0.0.0"]
