package shop;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import idgen.jackson.JsonId;
import idgen.mybatis.IdNamespace;

/** Saved by MyBatis-Plus. */
@IdNamespace("shop.sale")
public class Sale {
    @TableId(type = IdType.ASSIGN_ID)
    private Long id;
    @JsonId
    private Long productId;

    public Sale(Long productId) {
        this.productId = productId;
    }

    public Long getId() {
        return id;
    }

    public Long getProductId() {
        return productId;
    }
}
