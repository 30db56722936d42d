package shop;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import org.apache.ibatis.annotations.Mapper;

/** The table sale. */
@Mapper
public interface Sales extends BaseMapper<Sale> { }
