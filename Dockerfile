FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/terralabel \
    uv sync --frozen --no-dev --no-editable --compile-bytecode \
    --extra postgres --extra cluster --extra s3

FROM python:3.11-slim
# rasterio's wheels expect the system's expat.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /data terralabel \
    && install -d -o terralabel -m 700 /data
COPY --from=build /opt/terralabel /opt/terralabel
ENV PATH=/opt/terralabel/bin:$PATH \
    TERRALABEL_WORKSPACE=/data \
    NUMBA_CACHE_DIR=/data/cache/numba
USER terralabel
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["terralabel"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
