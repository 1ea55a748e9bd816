<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.headroom</groupId>
    <artifactId>headroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>headroom-core</artifactId>
  <description>Admission and settings, with no I/O in the rules.</description>

  <properties>
    <!-- Lincheck attaches an agent and rewrites every loaded class, which C2 would only slow down. -->
    <argLine>-XX:+EnableDynamicAgentLoading -Xshare:off -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dlincheck.logLevel=ERROR</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
    <dependency>
      <groupId>org.tomlj</groupId>
      <artifactId>tomlj</artifactId>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
