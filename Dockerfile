# Airflow's own image, with Nilus and what docker-compose.yaml needs.
FROM apache/airflow:slim-3.4.1-python3.11

COPY --chown=airflow:0 . /opt/nilus

# The Celery provider 3.26.0 fails to import with celery 5.7.
RUN pip install --no-cache-dir --constraint /opt/nilus/constraints.txt /opt/nilus \
    "apache-airflow==${AIRFLOW_VERSION}" \
    apache-airflow-providers-celery==3.26.0 celery==5.6.3 \
    apache-airflow-providers-fab==3.12.1

# A new volume takes its owner from the folder that it is mounted on.
RUN umask 0002 && mkdir -p /opt/airflow/dags/data
