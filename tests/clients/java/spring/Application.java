package recipe;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.Optional;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The rest of an application, around the classes of the recipe in docs/recipes.md. */
@SpringBootApplication
@EnableJpaRepositories(considerNestedRepositories = true)
@RestController
public class Application {
  @Entity
  @Table(name = "users")
  static class User {
    @Id private String username;

    String getUsername() {
      return username;
    }
  }

  interface UserRepository extends JpaRepository<User, String> {
    Optional<User> findByUsername(String username);
  }

  private final Accounts accounts;

  Application(Accounts accounts) {
    this.accounts = accounts;
  }

  /** Runs until it is killed. */
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }

  @PostMapping("/users/{name}")
  @ResponseStatus(HttpStatus.CREATED)
  void register(@PathVariable("name") String name) {
    User user = new User();
    user.username = name;
    accounts.register(user);
  }

  @GetMapping("/users/{name}")
  ResponseEntity<String> find(@PathVariable("name") String name) {
    return ResponseEntity.of(accounts.find(name).map(User::getUsername));
  }
}
