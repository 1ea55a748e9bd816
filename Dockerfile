FROM maven:3-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn -B -Pdist -Dquick -Dmaven.test.skip -pl dist -am package \
    && mkdir /opt/headroom \
    && tar -xzf dist/target/headroom-*.tar.gz -C /opt/headroom --strip-components=1

FROM debian:12-slim
COPY --from=build /opt/headroom /opt/headroom
RUN sh /opt/headroom/lib/archive-classes.sh /opt/headroom/bin/headroom /opt/headroom/lib/classes.jsa
ENV PATH=/opt/headroom/bin:$PATH
USER 65534:65534
EXPOSE 6432
# Under a pgbouncer.ini, SIGTERM waits for clients to leave, which application pools never do.
STOPSIGNAL SIGINT
ENTRYPOINT ["headroom"]
CMD ["serve", "--set", "proxy.listen=*:6432"]
