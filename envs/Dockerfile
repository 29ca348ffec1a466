# From the clone: docker build -f envs/Dockerfile -t ketsmith .
# The image holds the packages, and CUDA's libraries come with torch. Mount the clone at /ketsmith.
FROM python:3.11-slim-bookworm
WORKDIR /ketsmith
COPY pyproject.toml README.md envs/requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt -e .
