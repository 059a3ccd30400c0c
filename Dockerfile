FROM python:3.14-slim AS build
RUN python -m venv /opt/lssfit
COPY requirements.txt /source/
RUN /opt/lssfit/bin/pip install --no-cache-dir -r /source/requirements.txt
COPY . /source/
RUN /opt/lssfit/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home lssfit && install -d -o lssfit -m 700 /data /backups
COPY --from=build /opt/lssfit /opt/lssfit
# Kernels are compiled for one kind of processor. On another, the first start compiles them again into this folder.
ENV PATH=/opt/lssfit/bin:$PATH NUMBA_CACHE_DIR=/home/lssfit/kernels
ENV LSSFIT_DATA_DIR=/data LSSFIT_PORT=8000
USER 10001
WORKDIR /home/lssfit
RUN ["python", "-c", "from lssfit.examples import warm_up; warm_up()"]
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=120s CMD ["python", "-m", "app.probe"]
CMD ["lssfit", "serve", "--host", "0.0.0.0"]
