package envspark.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. It lies here because this module sees all the others. */
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("envspark");

  private static final String COMPAT = "envspark.compat..";

  /** The packages that run in Spark's JVMs. */
  private static final String[] INSIDE_SPARK = {"envspark.driver..", "envspark.executor", COMPAT};

  private static void forbid(String[] users, String... used) {
    noClasses()
        .that()
        .resideInAnyPackage(users)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(used)
        .check(CLASSES);
  }

  private static String[] packages(String... names) {
    return names;
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("envspark.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void hostsSeeOnlyTheSessionAndItsApi() {
    noClasses()
        .that()
        .resideInAnyPackage("envspark.zeppelin", "envspark.jupyter", "envspark.cli")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("envspark.session.*..")
                .and(JavaClass.Predicates.resideOutsideOfPackage("envspark.session.api")))
        .check(CLASSES);
    forbid(packages("envspark.zeppelin", "envspark.jupyter"), "envspark.launch..");
  }

  @Test
  void launchingKnowsNoNotebook() {
    forbid(packages("envspark.launch.."), "envspark.session..");
  }

  @Test
  void theDriverAndTheSessionShareOnlyTheProtocol() {
    forbid(packages("envspark.session..", "envspark.launch..", "envspark.cli"), INSIDE_SPARK);
    noClasses()
        .that()
        .resideInAnyPackage(INSIDE_SPARK)
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("envspark..")
                .and(JavaClass.Predicates.resideOutsideOfPackages(INSIDE_SPARK))
                .and(JavaClass.Predicates.resideOutsideOfPackage("envspark.launch.protocol..")))
        .check(CLASSES);
  }

  @Test
  void executorsUseOnlyTheDriversPlumbing() {
    noClasses()
        .that()
        .resideInAPackage("envspark.executor")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("envspark.driver..")
                .and(JavaClass.Predicates.resideOutsideOfPackage("envspark.driver.support")))
        .check(CLASSES);
  }

  /** Scala's private[spark] is public to Java, so only a list can tell the two apart. */
  @Test
  void outsideCompatOnlySparksPublicApiIsUsed() throws IOException {
    Map<String, List<String>> api = new HashMap<>();
    for (String line : Files.readAllLines(Path.of("src/test/resources/spark-public-api.txt"))) {
      List<String> words = List.of(line.split(" +"));
      if (!line.isBlank() && !line.startsWith("#")) {
        api.put("org.apache.spark." + words.get(0), words.subList(1, words.size()));
      }
    }
    Set<String> others = new TreeSet<>();
    for (JavaClass type : CLASSES.that(JavaClass.Predicates.resideOutsideOfPackage(COMPAT))) {
      for (Dependency use : type.getDirectDependenciesFromSelf()) {
        String used = use.getTargetClass().getBaseComponentType().getName();
        if (used.startsWith("org.apache.spark.") && !api.containsKey(used)) {
          others.add(type.getSimpleName() + " uses " + used);
        }
      }
      for (JavaAccess<?> use : type.getAccessesFromSelf()) {
        List<String> members = api.getOrDefault(use.getTargetOwner().getName(), List.of());
        if (!members.isEmpty() && !members.contains(use.getName())) {
          others.add(type.getSimpleName() + " uses " + use.getTarget().getFullName());
        }
      }
    }
    assertThat(others)
        .as("Move these to envspark.compat, or list them if they are public")
        .isEmpty();
  }

  @Test
  void outsideCompatNothingIsReachedByName() {
    String[] features = packages("envspark.driver..", "envspark.executor");
    forbid(features, "java.lang.reflect", "org.apache.logging.log4j.core..");
    noClasses()
        .that()
        .resideInAnyPackage(features)
        .should()
        .dependOnClassesThat()
        .haveNameMatching("envspark.compat.(Reflection|ScalaValues)")
        .orShould()
        .callMethod(Class.class, "forName", String.class)
        .check(CLASSES);
  }

  /** Otherwise {@code envspark exec} would not notice a file that has come or gone. */
  @Test
  void readersOfEnvironmentFilesLookForFilesThroughInputs() {
    noClasses()
        .that()
        .resideInAnyPackage("envspark.packer.format", "envspark.packer.project")
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "Files is asked whether a file is there",
                (JavaAccess<?> use) ->
                    use.getTargetOwner().isEquivalentTo(Files.class)
                        && use.getName().matches("exists|notExists|isRegularFile|isDirectory")))
        .check(CLASSES);
  }

  @Test
  void valuesAndPlumbingDependOnNoOtherPackage() {
    noClasses()
        .that()
        .resideInAnyPackage("envspark.packer.model", "envspark.packer.support")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("envspark..")
                .and(
                    JavaClass.Predicates.resideOutsideOfPackages(
                        "envspark.packer.model", "envspark.packer.support")))
        .check(CLASSES);
  }
}
