<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>idgen</groupId>
  <artifactId>id-gen-parent</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>
  <modules>
    <module>id-gen-client</module>
    <module>id-gen-spring-boot-starter</module>
    <module>example</module>
  </modules>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <mybatis-plus.version>3.5.12</mybatis-plus.version>
  </properties>
  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>3.5.6</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <parameters>true</parameters>
          <proc>none</proc>
          <compilerArgs>
            <arg>-Xlint:all</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.3</version>
        <configuration>
          <redirectTestOutputToFile>true</redirectTestOutputToFile>
          <forkedProcessTimeoutInSeconds>300</forkedProcessTimeoutInSeconds>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <includeTestSourceDirectory>true</includeTestSourceDirectory>
          <checkstyleRules>
            <module name="Checker">
              <module name="FileTabCharacter"/>
              <module name="NewlineAtEndOfFile"/>
              <module name="LineLength"><property name="max" value="140"/></module>
              <module name="TreeWalker">
                <module name="AvoidStarImport"/>
                <module name="UnusedImports"/>
                <module name="RedundantImport"/>
                <module name="TypeName"/>
                <module name="MethodName"/>
                <module name="MemberName"/>
                <module name="ConstantName"/>
                <module name="LocalVariableName"/>
                <module name="NeedBraces"/>
                <module name="ModifierOrder"/>
                <module name="OneStatementPerLine"/>
                <module name="EmptyStatement"/>
                <module name="EqualsHashCode"/>
                <module name="FallThrough"/>
                <module name="StringLiteralEquality"/>
                <module name="SimplifyBooleanExpression"/>
                <module name="FinalClass"/>
                <module name="MissingOverride"/>
                <module name="EmptyCatchBlock"/>
                <module name="WhitespaceAfter"/>
                <module name="MissingJavadocType"><property name="scope" value="public"/></module>
              </module>
            </module>
          </checkstyleRules>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>10.21.4</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
