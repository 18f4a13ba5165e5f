# From the repository's root: docker build -f deploy/Dockerfile -t refract .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /refract ./cmd/refract && .ci/notices >/THIRD_PARTY_NOTICES.txt

# Alpine brings the root certificates, a /tmp for trade fetches, and wget for a health check.
FROM alpine:3.22
COPY --from=build /refract /usr/local/bin/
COPY --from=build /THIRD_PARTY_NOTICES.txt /usr/share/doc/refract/
# A volume that is mounted here takes the folder's owner.
RUN install -d -o 65534 -g 65534 -m 700 /var/lib/refract
USER 65534:65534
ENV REFRACT_LISTEN=:8080 REFRACT_ADMIN_LISTEN=:9090 REFRACT_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["refract"]
CMD ["serve"]
