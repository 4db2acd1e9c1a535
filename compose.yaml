# leanpage before a model on vLLM, with its budget and cache in Redis: LEANPAGE_API_KEY=... docker compose up
services:
  leanpage:
    build: .
    ports: ["127.0.0.1:8800:8800"]
    environment:
      LEANPAGE_API_KEY: ${LEANPAGE_API_KEY:?set a key for clients to send}
      LEANPAGE_ENDPOINT: http://model:8000/v1
      LEANPAGE_REDIS_URL: redis://redis:6379
    volumes: ["data:/data"]
    depends_on: [model, redis]
    restart: unless-stopped
    stop_grace_period: 30s

  # For a card of 8 GB with bf16. `leanpage plan MODEL --compose` writes this service for yours.
  model:
    image: vllm/vllm-openai:v0.35.0
    command: >-
      zai-org/GLM-OCR --served-model-name glm-ocr --gpu-memory-utilization 0.9 --max-model-len 13312
      --max-num-seqs 2 --no-enable-prefix-caching --mm-processor-cache-gb 0
      --limit-mm-per-prompt '{"image":1,"video":0}'
    environment:
      HF_HOME: /downloads
      VLLM_NO_USAGE_STATS: "1"
    volumes: ["models:/downloads"]
    shm_size: 2gb
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, capabilities: [gpu]}]
    restart: unless-stopped

  redis:
    image: redis:8
    # Without these it could forget what was spent.
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    restart: unless-stopped

volumes:
  data:
  models:
  redis:
