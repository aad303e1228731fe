<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.cistern</groupId>
    <artifactId>cistern-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>cistern-admin</artifactId>
  <description>Packages cistern-admin.ear.</description>
  <packaging>ear</packaging>

  <dependencies>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-ejb</artifactId>
      <version>${project.version}</version>
      <type>ejb</type>
    </dependency>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-console</artifactId>
      <version>${project.version}</version>
      <type>war</type>
    </dependency>
  </dependencies>

  <build>
    <finalName>cistern-admin</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-ear-plugin</artifactId>
        <configuration>
          <version>10</version>
          <applicationName>cistern-admin</applicationName>
          <defaultLibBundleDir>lib</defaultLibBundleDir>
          <!-- The module's file name is part of the bean's JNDI name. -->
          <outputFileNameMapping>@{artifactId}@.@{extension}@</outputFileNameMapping>
          <modules>
            <webModule>
              <groupId>io.cistern</groupId>
              <artifactId>cistern-console</artifactId>
              <contextRoot>/cistern-admin</contextRoot>
            </webModule>
          </modules>
          <security>
            <security-role>
              <role-name>cistern-monitor</role-name>
            </security-role>
            <security-role>
              <role-name>cistern-admin</role-name>
            </security-role>
          </security>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
