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
  <artifactId>assay-ptx</artifactId>
  <name>Assay PTX</name>
  <description>PTX text to syntax, and what can be read from it without running it.</description>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-reference</artifactId>
    </dependency>
  </dependencies>
</project>
