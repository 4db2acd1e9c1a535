FROM python:3.11-slim-bookworm

# Tesseract reads the scripts that the bundled OCR lacks. Add yours: docs/languages.md names the packages.
ARG TESSERACT="tesseract-ocr tesseract-ocr-ara tesseract-ocr-hin tesseract-ocr-kor tesseract-ocr-rus"
RUN apt-get update \
    && apt-get install --yes --no-install-recommends $TESSERACT \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[redis]" && rm -rf /source

RUN useradd --create-home --home-dir /data leanpage
USER leanpage
WORKDIR /data
ENV LEANPAGE_HOME=/data/leanpage HF_HOME=/data/hub
VOLUME /data

EXPOSE 8800
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8800/health')"]
ENTRYPOINT ["leanpage"]
# Beyond loopback, the server starts only with LEANPAGE_API_KEY.
CMD ["serve", "--host", "0.0.0.0"]
