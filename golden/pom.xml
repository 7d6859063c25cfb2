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
  <artifactId>assay-golden</artifactId>
  <name>Assay golden</name>
  <description>Deciding right or wrong: the oracle, its bounds, and probes.</description>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-reference</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ejml</groupId>
      <artifactId>ejml-ddense</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
