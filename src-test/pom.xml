<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.cistern</groupId>
    <artifactId>cistern-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>cistern-tests</artifactId>
  <description>Whatever needs a server or a service.</description>
  <packaging>pom</packaging>

  <modules>
    <module>support</module>
    <module>jdbc-suite</module>
    <module>redis-suite</module>
    <module>concurrency</module>
    <module>spring-boot</module>
    <module>servers</module>
    <module>tomcat</module>
    <module>manual</module>
    <module>benchmarks</module>
    <module>redis-benchmarks</module>
  </modules>

  <properties>
    <!-- The peers and the test libraries are not shipped, so their versions may disagree. -->
    <enforcer.skipRules>requireUpperBoundDeps,banDynamicVersions</enforcer.skipRules>
    <nullaway.level>OFF</nullaway.level>
    <maven.install.skip>true</maven.install.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>
</project>
