<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>assay</groupId>
    <artifactId>assay-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>assay-harness</artifactId>
  <name>Assay harness</name>
  <description>Calls the thing under test: a kernel, a host function, a worker or a backend.</description>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-reference</artifactId>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-files</artifactId>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-ptx</artifactId>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.22.0</version>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-simulator</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
