<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: an application would import the parent's versions of drivers and test libraries too. -->
  <groupId>io.cistern</groupId>
  <artifactId>cistern-bom</artifactId>
  <version>0.2.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>The versions of the Cistern artifacts that applications depend on.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-mbeans</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-adapter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-rar</artifactId>
        <version>${project.version}</version>
        <type>rar</type>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-ejb</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-ejb</artifactId>
        <version>${project.version}</version>
        <type>ejb</type>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-ejb</artifactId>
        <version>${project.version}</version>
        <type>ejb-client</type>
      </dependency>
      <dependency>
        <groupId>io.cistern</groupId>
        <artifactId>cistern-admin</artifactId>
        <version>${project.version}</version>
        <type>ear</type>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <!-- Lets "mvn spotless:apply" pass through this module. -->
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
