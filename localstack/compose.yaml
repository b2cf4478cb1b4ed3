# For people who have LocalStack:  docker compose -f localstack/compose.yaml up -d,  then localstack/up.
# The project's own tests run on MiniStack; this file has not been run.
services:
  localstack:
    image: localstack/localstack
    ports:
      - "127.0.0.1:4566:4566"
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      ENFORCE_IAM: "1"
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
