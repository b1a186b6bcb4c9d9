FROM python:3.14-slim AS base
WORKDIR /app
RUN useradd --create-home site && install -d -o site /media-storage
ENV DATA_DIR=/home/site/data MEDIA_ROOT=/media-storage

# Without torch: it serves pages, and asks the workers about pictures.
FROM base AS web
COPY requirements-web.txt .
RUN pip install --no-cache-dir -r requirements-web.txt "celery[redis]" dj-database-url "psycopg[binary]" waitress whitenoise
COPY . .
RUN pip install --no-cache-dir --no-deps .
USER site
CMD ["waitress-serve", "--url-scheme=https", "--port=8000", "django_app.wsgi:application"]

FROM base AS worker
COPY . .
RUN pip install --no-cache-dir ".[site,jxl,raw]"
USER site
CMD ["python", "-m", "workers"]
