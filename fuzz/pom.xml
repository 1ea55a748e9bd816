<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.headroom</groupId>
    <artifactId>headroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>headroom-fuzz</artifactId>
  <description>Fuzz targets for Headroom's own parsers.</description>

  <properties>
    <jazzer.version>0.30.0</jazzer.version>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.headroom</groupId>
      <artifactId>headroom-proxy</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.headroom</groupId>
      <artifactId>headroom-planner</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.headroom</groupId>
      <artifactId>headroom-embedded</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-api</artifactId>
      <version>${jazzer.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Only fuzz/run needs the fuzzer. The tests replay the seeds without it. -->
    <profile>
      <id>jazzer</id>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>${jazzer.version}</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
