<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.headroom</groupId>
    <artifactId>headroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>headroom-bench-jdbc</artifactId>
  <description>Benchmarks of the JDBC pool beside its peers.</description>

  <dependencies>
    <dependency>
      <groupId>dev.headroom</groupId>
      <artifactId>headroom-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.headroom</groupId>
      <artifactId>headroom-embedded</artifactId>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
      <version>7.1.0</version>
    </dependency>
    <dependency>
      <groupId>io.agroal</groupId>
      <artifactId>agroal-pool</artifactId>
      <version>3.2.1</version>
    </dependency>
    <dependency>
      <groupId>com.github.chris2018998</groupId>
      <artifactId>beecp</artifactId>
      <version>5.2.1</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
    </dependency>
  </dependencies>

  <properties>
    <jmh.version>1.37</jmh.version>
  </properties>

  <profiles>
    <!-- Only the run script has JMH write its harness. Other builds just check that the benchmarks compile. -->
    <profile>
      <id>jmh</id>
      <build>
        <directory>${project.basedir}/target/jmh</directory>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths>
                <path>
                  <groupId>org.openjdk.jmh</groupId>
                  <artifactId>jmh-generator-annprocess</artifactId>
                  <version>${jmh.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
