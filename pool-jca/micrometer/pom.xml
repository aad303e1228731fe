<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.cistern</groupId>
    <artifactId>cistern-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>cistern-micrometer</artifactId>
  <description>A pool's metrics for Micrometer.</description>

  <dependencies>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-core</artifactId>
    </dependency>
    <!-- The application brings its own Micrometer. This version is the oldest that is tested. -->
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.16.9</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
