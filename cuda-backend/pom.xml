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
  <artifactId>assay-cuda-backend</artifactId>
  <name>Assay CUDA backend</name>
  <description>CUDA kernels, their dispatch on any device, and the device for NVIDIA GPUs.</description>

  <properties>
    <jcuda.version>12.6.0</jcuda.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-reference</artifactId>
    </dependency>
    <!-- JCuda picks its natives by host, and has none for Arm, where the build must still work. -->
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>${jcuda.version}</version>
      <exclusions>
        <exclusion>
          <groupId>org.jcuda</groupId>
          <artifactId>jcuda-natives</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda-natives</artifactId>
      <version>${jcuda.version}</version>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-golden</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-simulator</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
